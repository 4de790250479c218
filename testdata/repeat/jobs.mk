# Four jobs and one that joins them. Each prints its name and its shell's id.
all: a.o b.o c.o d.o
	@cat $^ | sort | cksum; rm $^

%.o:
	@seq 2000 | gzip | cksum > $@; echo $@ $$$$; date +%N >> $@
