"""The part of pyrity that runs inside the sandbox, beside the legacy."""
