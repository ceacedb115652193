"""Link unpacked packages into a prefix, with a fixed winner wherever two of them write the same file."""
