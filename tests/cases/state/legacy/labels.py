import switch


def label(text: str) -> str:
    return text + ("", "!")[switch._settings["on"]]
