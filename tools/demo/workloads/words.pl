# SPDX-License-Identifier: GPL-2.0
# Count and sort words: regular expressions, hashes and a sort callback.
use strict;
use warnings;

my $text = join ' ', map { 'word' . $_ * 7919 % 3001 } 1 .. 20000;
for (1 .. 8) {
	my %count;
	$count{$1}++ while $text =~ /(\w+)/g;
	my @ranked = sort { $count{$b} <=> $count{$a} or $a cmp $b } keys %count;
	print "$ranked[0]\n";
}
