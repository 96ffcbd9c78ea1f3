"""A Karton service that triages samples with vitrine."""
