"""People: the web server, the browser front end, the store and simulated participants."""
