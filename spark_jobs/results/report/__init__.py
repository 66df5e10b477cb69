"""One page about everything that an output holds."""
