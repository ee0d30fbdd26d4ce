"""Launch plans. None of them knows which backend it runs on."""
