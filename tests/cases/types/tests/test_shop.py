from collections import Counter
from datetime import datetime
from decimal import Decimal

from parcels import PARIS, Code, Delay, Label, Tag
from shop import dearest, hour, is_blank, is_long, kinds, shout, tagged


def test_all():
    assert dearest([Decimal("1.50"), Decimal(2)]) == {"price": 2}
    assert shout(Label("tea")) == "tea!"
    assert is_long(Delay(hours=2))
    assert kinds([Counter("aab")]) == [2]
    assert hour(datetime(2024, 1, 2, 3, tzinfo=PARIS)) == "03"
    assert not is_blank(Code("Tea"))
    assert tagged(Tag("tea")) == "#tea"
