"""Read what packages say of themselves inside their files, without running them."""
