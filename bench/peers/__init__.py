"""The peers, which run in their own environments: `python -m peers MODULE`."""
