def rate(flag: bool) -> str:
    return "full" if flag else "none"
