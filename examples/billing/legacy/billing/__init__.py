"""Subscription billing: when an invoice is due, what it comes to, and its export."""
