package dev.onceguard.method.finishing;

import dev.onceguard.record.Bytes;
import java.nio.ByteBuffer;
import java.security.Principal;
import java.util.ArrayList;
import java.util.List;
import java.util.Objects;
import org.jspecify.annotations.Nullable;
import org.springframework.security.authentication.AnonymousAuthenticationToken;
import org.springframework.security.authentication.UsernamePasswordAuthenticationToken;
import org.springframework.security.core.AuthenticatedPrincipal;
import org.springframework.security.core.Authentication;
import org.springframework.security.core.GrantedAuthority;
import org.springframework.security.core.authority.SimpleGrantedAuthority;
import org.springframework.security.core.context.SecurityContext;
import org.springframework.security.core.context.SecurityContextHolder;
import org.springframework.security.core.context.SecurityContextImpl;
import org.springframework.security.core.userdetails.UserDetails;

/** The name and the authorities of Spring Security's login. Its principal and its credentials may hold a password or a token. */
final class CarriedLogin implements Carried {
    @Override
    public String name() {
        return "#login";
    }

    @Override
    public byte @Nullable [] take() {
        Authentication login = SecurityContextHolder.getContext().getAuthentication();
        if (login == null || !login.isAuthenticated()) {
            return null;
        }
        return Bytes.of(out -> {
            out.writeBoolean(login instanceof AnonymousAuthenticationToken);
            Bytes.writeTexts(out, nameOf(login));
            Bytes.writeTexts(
                    out,
                    login.getAuthorities().stream()
                            .map(GrantedAuthority::getAuthority)
                            .filter(Objects::nonNull)
                            .toArray(String[]::new));
        });
    }

    /** For a principal of a kind that it does not know, Spring gives the toString(), which may show anything. */
    private static String nameOf(Authentication login) {
        Object user = login.getPrincipal();
        boolean named = user instanceof CharSequence
                || user instanceof Number
                || user instanceof UserDetails
                || user instanceof AuthenticatedPrincipal
                || user instanceof Principal;
        String name = Objects.toString(login.getName(), "");
        return named || !name.equals(String.valueOf(user)) ? name : "";
    }

    @Override
    public Runnable give(byte @Nullable [] taken) {
        SecurityContext before = SecurityContextHolder.getContext();
        if (taken != null) {
            ByteBuffer in = ByteBuffer.wrap(taken);
            boolean anonymous = in.get() != 0;
            String name = Bytes.text(in);
            List<GrantedAuthority> authorities = new ArrayList<>();
            while (in.hasRemaining()) {
                authorities.add(new SimpleGrantedAuthority(Bytes.text(in)));
            }
            SecurityContextHolder.setContext(new SecurityContextImpl(
                    anonymous
                            ? new AnonymousAuthenticationToken(name(), name, authorities)
                            : UsernamePasswordAuthenticationToken.authenticated(name, null, authorities)));
        }
        return () -> SecurityContextHolder.setContext(before);
    }
}
