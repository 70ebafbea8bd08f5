"""What the words of a mention may mean, spelled out for linking."""
