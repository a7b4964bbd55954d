import unittest

from billing import dates


class DatesTest(unittest.TestCase):
    def test_only_every_fourth_century_is_a_leap_year(self) -> None:
        self.assertTrue(dates.is_leap_year(2000))
        self.assertFalse(dates.is_leap_year(1900))

    def test_the_months_fill_the_year(self) -> None:
        self.assertEqual(sum(dates.days_in_month(2023, month) for month in range(1, 13)), 365)

    def test_a_day_must_exist(self) -> None:
        self.assertEqual(dates.parse_date("2024-02-29"), (2024, 2, 29))
        with self.assertRaises(ValueError):
            dates.parse_date("2023-02-29")

    def test_a_term_runs_into_the_next_year(self) -> None:
        self.assertEqual(dates.renewal_date("2023-11-30", months=3), "2024-02-29")
