"""The jobs of card_bench.py. Nothing here has run on a card."""
