#!/usr/bin/perl
use strict;

if (grep { $_ eq "--help" } @ARGV) {
    print <<'END';
Usage: recase STYLE [--prefix TEXT] < NAMES

Commands:
  snake    join the words with underscores
  camel    join the words, each but the first with a capital
  title    separate the words, each with a capital

Options:
  --prefix TEXT   put this before each line
  --help          print this text
END
    exit 0;
}
my $prefix = @ARGV == 3 && $ARGV[1] eq "--prefix" ? (splice @ARGV, 1)[1] : "";
unless (@ARGV == 1 && $ARGV[0] =~ /\A(snake|camel|title)\z/) {
    print STDERR "recase: expected snake, camel or title\n";
    exit 2;
}
while (<STDIN>) {
    my @words = map { lc } /[A-Z]+(?![a-z])|[A-Z]?[a-z]+|[0-9]+/g or next;
    my @capitals = map { ucfirst } @words;
    my %line = (snake => join("_", @words), camel => lcfirst join("", @capitals), title => "@capitals");
    print "$prefix$line{$ARGV[0]}\n";
}
