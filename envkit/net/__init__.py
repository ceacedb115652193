"""HTTP with retries, index pages, mirrors, and the store of downloaded files."""
