"""Records, the store, and every figure that is worked out from them."""
