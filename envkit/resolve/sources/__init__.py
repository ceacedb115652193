"""What packages say of themselves inside their files, read without running them."""
