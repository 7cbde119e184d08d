"""The auction itself: accounts, queues, scoring and the round loop."""
