"""Each script times yoked beside a peer in one run, and ends with a line of JSON that holds "ratio"."""
