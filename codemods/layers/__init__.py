"""Layers, their functional forms and distributions."""
