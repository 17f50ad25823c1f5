package dev.onceguard.gateway;

import io.netty.handler.ipfilter.IpFilterRuleType;
import io.netty.handler.ipfilter.IpSubnetFilterRule;
import io.netty.util.NetUtil;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.util.List;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.regex.Pattern;
import org.apache.commons.logging.Log;
import org.apache.commons.logging.LogFactory;
import org.jspecify.annotations.Nullable;
import org.springframework.util.Assert;
import org.springframework.util.StringUtils;

/** Who may tell a backend of the client's address, host and scheme. */
final class Balancers {
    private static final Log LOG = LogFactory.getLog(Balancers.class);

    private final List<IpSubnetFilterRule> ranges;
    private final @Nullable Pattern addresses;
    private final AtomicBoolean warned = new AtomicBoolean();

    /** The regular expression is that of Spring Cloud Gateway's own {@code trusted-proxies}. */
    Balancers(List<String> ranges, @Nullable String addresses) {
        this.ranges = ranges.stream().map(Balancers::range).toList();
        this.addresses = addresses == null ? null : Pattern.compile(addresses);
    }

    private static IpSubnetFilterRule range(String text) {
        String[] parts = text.strip().split("/", 2);
        InetAddress address = NetUtil.createInetAddressFromIpAddressString(parts[0]);
        try {
            Assert.notNull(address, "no address");
            return new IpSubnetFilterRule(
                    address,
                    parts.length > 1 ? Integer.parseInt(parts[1]) : 8 * address.getAddress().length,
                    IpFilterRuleType.ACCEPT);
        } catch (IllegalArgumentException e) {
            throw new IllegalStateException(
                    "onceguard.trusted-proxies takes addresses and ranges, such as 127.0.0.1 or 10.0.0.0/8, and not "
                            + text);
        }
    }

    /** Whether a header from this peer must not reach the backend. */
    boolean forbids(String header, @Nullable InetSocketAddress peer) {
        if (!(header.equalsIgnoreCase("Forwarded") || StringUtils.startsWithIgnoreCase(header, "X-Forwarded-"))) {
            return false;
        }
        String address = peer == null ? "" : peer.getAddress().getHostAddress();
        boolean trusted = peer != null
                && (ranges.stream().anyMatch(range -> range.matches(peer))
                        || (addresses != null && addresses.matcher(address).matches()));
        if (!trusted && !warned.getAndSet(true)) {
            LOG.warn("The forwarding headers from " + address
                    + " are dropped, so the backend does not learn the client's"
                    + " address or scheme. If that is your load balancer, add it to onceguard.trusted-proxies");
        }
        return !trusted;
    }
}
