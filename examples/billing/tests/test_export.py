import unittest

from billing import export


class ExportTest(unittest.TestCase):
    def test_cents_keep_two_digits(self) -> None:
        self.assertEqual(export.format_amount(105), "1.05")

    def test_a_long_name_is_cut(self) -> None:
        line = export.ledger_line("Amalgamated Widget Holdings Limited", [1999])
        self.assertEqual(len(line), 40)
