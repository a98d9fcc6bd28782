"""The least favourable prior at a finite η and r, and the lower bound that it gives."""
