# Stands in for the cluster's DNS, since Docker's has no SRV records. Each line of /zone/pods is a pod's name and
# address; without that file every query fails.
use strict;
use IO::Socket::INET;

my $service = 'db-pxc.shop.svc.cluster.local';
my $socket = IO::Socket::INET->new(LocalAddr => '127.0.0.1:53', Proto => 'udp') or die $!;
while ($socket->recv(my $query, 4096)) {
    my ($id, $labels, $type) = unpack 'n x10 Z* n', $query;
    my $name = lc join '.', unpack '(C/a)*', $labels;
    my $is_up = open my $zone, '<', '/zone/pods';
    my %pods = $is_up ? map { split } <$zone> : ();
    my @records;
    for my $pod (keys %pods) {
        push @records, pack 'C4', split /\./, $pods{$pod} if $type == 1 && $name eq "$pod.$service";
        next unless $type == 33 && $name eq $service;
        push @records, pack 'n3 (C/a)*', 0, 1, $_, $pod, split(/\./, $service), '' for 3306, 33062;
    }
    my $code = !$is_up ? 2 : @records ? 0 : 3;
    my $reply = pack 'n6 Z* n2', $id, 0x8580 | $code, 1, scalar @records, 0, 0, $labels, $type, 1;
    $reply .= pack 'n3 N n/a', 0xc00c, $type, 1, 30, $_ for @records;
    $socket->send($reply);
}
