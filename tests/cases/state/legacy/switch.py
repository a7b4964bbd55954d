_settings = {"on": False}


def enable(on: bool) -> bool:
    _settings["on"] = on
    return on
