package example.admin;

import jakarta.servlet.FilterChain;
import jakarta.servlet.ServletException;
import jakarta.servlet.http.HttpServletRequest;
import jakarta.servlet.http.HttpServletResponse;
import java.io.IOException;
import org.jspecify.annotations.Nullable;
import org.springframework.stereotype.Component;
import org.springframework.web.filter.OncePerRequestFilter;

/** Stands in for the application's own login: it believes a header. */
@Component
class Login extends OncePerRequestFilter {
    static final ThreadLocal<@Nullable String> USER = new ThreadLocal<>();

    @Override
    protected void doFilterInternal(HttpServletRequest request, HttpServletResponse response, FilterChain chain)
            throws ServletException, IOException {
        USER.set(request.getHeader("User"));
        try {
            chain.doFilter(request, response);
        } finally {
            USER.remove();
        }
    }
}
