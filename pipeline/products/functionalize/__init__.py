"""The kernels that replace mutations and views by functional operators."""
