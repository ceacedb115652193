"""Check locks against OSV, the database of known vulnerabilities and malware."""
