tally: tally.c
	$(CC) -O1 -o $@ $<
