import unittest

from billing import fees


class FeesTest(unittest.TestCase):
    def test_tax_is_charged_on_the_sum(self) -> None:
        self.assertEqual(fees.total([100, 250], rate=0.2), 420)

    def test_half_a_month_costs_half(self) -> None:
        self.assertEqual(fees.prorate(3000, "2024-04-16"), 1500)

    def test_a_late_fee_starts_after_the_grace_period(self) -> None:
        self.assertEqual(fees.late_fee(100_000, 14), 0)
        self.assertEqual(fees.late_fee(100_000, 15), 2000)

    def test_instalments_add_up(self) -> None:
        for parts in range(1, 13):
            self.assertEqual(sum(fees.split_evenly(9999, parts)), 9999)
