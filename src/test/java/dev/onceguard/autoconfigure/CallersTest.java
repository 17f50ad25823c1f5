package dev.onceguard.autoconfigure;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatIllegalStateException;

import dev.onceguard.CallerResolver;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.function.Consumer;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.ExtendWith;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;
import org.springframework.boot.autoconfigure.AutoConfigurations;
import org.springframework.boot.test.context.runner.ApplicationContextRunner;
import org.springframework.boot.test.system.CapturedOutput;
import org.springframework.boot.test.system.OutputCaptureExtension;
import org.springframework.mock.web.MockHttpServletRequest;
import org.springframework.mock.web.MockHttpSession;
import org.springframework.security.authentication.AnonymousAuthenticationToken;
import org.springframework.security.authentication.TestingAuthenticationToken;
import org.springframework.security.authentication.UsernamePasswordAuthenticationToken;
import org.springframework.security.core.Authentication;
import org.springframework.security.core.authority.AuthorityUtils;
import org.springframework.security.core.context.SecurityContextHolder;
import org.springframework.security.oauth2.core.ClaimAccessor;
import org.springframework.security.oauth2.core.DefaultOAuth2AuthenticatedPrincipal;
import org.springframework.web.context.request.RequestContextHolder;
import org.springframework.web.context.request.ServletRequestAttributes;

/** The names of callers, which are a stored format. */
@ExtendWith(OutputCaptureExtension.class)
class CallersTest {
    private static final Authentication GUEST =
            new AnonymousAuthenticationToken("key", "anonymousUser", AuthorityUtils.createAuthorityList("GUEST"));

    private final ApplicationContextRunner runner = new ApplicationContextRunner()
            .withConfiguration(AutoConfigurations.of(OnceguardAutoConfiguration.class))
            .withPropertyValues("onceguard.store=memory");

    private CallerResolver callers;

    @AfterEach
    void leaveTheThreadClean() {
        SecurityContextHolder.clearContext();
        RequestContextHolder.resetRequestAttributes();
    }

    private void configure(String... properties) {
        runner.withPropertyValues(properties).run(context -> callers = context.getBean(CallerResolver.class));
    }

    private String name(Authentication login, Consumer<MockHttpServletRequest> details) {
        MockHttpServletRequest request = new MockHttpServletRequest();
        details.accept(request);
        RequestContextHolder.setRequestAttributes(new ServletRequestAttributes(request));
        SecurityContextHolder.getContext().setAuthentication(login);
        return callers.currentCaller();
    }

    private String name(Authentication login) {
        return name(login, request -> {});
    }

    private static Consumer<MockHttpServletRequest> tenant(String tenant) {
        return request -> request.addHeader("Tenant", tenant);
    }

    private static Consumer<MockHttpServletRequest> session(String id) {
        return request -> {
            request.setSession(new MockHttpSession(null, id));
            request.setRequestedSessionId(id);
            request.setRequestedSessionIdValid(true);
        };
    }

    private static Authentication user(Object principal) {
        return UsernamePasswordAuthenticationToken.authenticated(principal, "", List.of());
    }

    private static Authentication token(String issuer, String subject) {
        return user(new DefaultOAuth2AuthenticatedPrincipal(Map.of("iss", issuer, "sub", subject), List.of()));
    }

    @Test
    void byDefaultTheNameIsThePrincipalsUnchanged() {
        configure();
        assertThat(name(user("cn=ann,o=a\\b"), tenant("north"))).isEqualTo("cn=ann,o=a\\b");
        assertThat(List.of(name(token("north", "a,b")), name(token("south", "a,b"))))
                .containsOnly("a,b");
        assertThat(name(GUEST, session("S1"))).isNull();
        assertThat(name(UsernamePasswordAuthenticationToken.unauthenticated("ann", "wrong")))
                .isNull();
        assertThatIllegalStateException()
                .isThrownBy(() -> name(user(new Object())))
                .withMessageContaining("CallerResolver");
    }

    @Test
    void theContainersPrincipalCountsWhereSpringSecurityNamesNobody() {
        configure();
        Consumer<MockHttpServletRequest> container = request -> request.setUserPrincipal(() -> "bob");
        Authentication nameless = new TestingAuthenticationToken("ann", "", "BUYER") {
            @Override
            public String getName() {
                return null;
            }
        };
        assertThat(List.of(name(null, container), name(GUEST, container), name(user("ann"), container)))
                .containsExactly("bob", "bob", "ann");
        assertThat(name(nameless, container)).isEqualTo("bob");
    }

    @Test
    void claimsNameTheCallerWhereverTheLoginKeepsItsToken() {
        configure("onceguard.caller.claims=iss, sub");
        ClaimAccessor jwt = () -> Map.of("iss", "https://south.example", "sub", 42);
        assertThat(name(token("https://north.example", "42"))).isEqualTo("https://north.example,42");
        assertThat(name(user(jwt))).isEqualTo("https://south.example,42");
        assertThat(name(new TestingAuthenticationToken("ann", jwt, "BUYER"))).isEqualTo("https://south.example,42");
        assertThat(name(token("a,b", "c\\d"))).isEqualTo("a\\,b,c\\\\d");
        assertThat(name(GUEST)).isNull();
    }

    @Test
    void aLoginWithoutATokenGoesByItsNameAndIsWarnedOfOnce(CapturedOutput log) {
        configure("onceguard.caller.claims=iss,sub");
        name(GUEST);
        assertThat(log.getAll()).doesNotContain("holds no token");
        assertThat(List.of(name(user("ann")), name(user("bob")))).containsExactly("ann", "bob");
        assertThat(log.getAll()).containsOnlyOnce("holds no token");
    }

    @Test
    void aMissingOrEmptyClaimIsAnErrorThatNamesIt() {
        configure("onceguard.caller.claims=sub,org");
        assertThatIllegalStateException()
                .isThrownBy(() -> name(token("north", "ann")))
                .withMessageContaining("claim org");
        assertThatIllegalStateException()
                .isThrownBy(() -> name(token("north", "")))
                .withMessageContaining("claim sub");
    }

    @Test
    void aHeaderIsAddedToTheLoginAndNeverReplacesIt() {
        configure("onceguard.caller.headers=Tenant");
        assertThat(List.of(
                        name(user("ann"), tenant("north")),
                        name(user("bob"), tenant("north")),
                        name(user("ann")),
                        name(GUEST, tenant("ann"))))
                .containsExactly("ann,north", "bob,north", "ann,", ",ann");
        assertThat(name(user("ann"), tenant("north").andThen(tenant("south")))).isEqualTo("ann,north\\, south");
        assertThat(name(GUEST)).isNull();
    }

    @ParameterizedTest
    @ValueSource(strings = {"sub", "iss,sub"})
    void noTwoCallersGetOneName(String claims) {
        configure("onceguard.caller.claims=" + claims, "onceguard.caller.headers=Tenant");
        List<String> texts = List.of("a", "b", "a,b", "a,", ",b", ",", "a\\", "\\", "\\,", "a\\,b", "b,a");
        List<String> names = new ArrayList<>();
        for (String header : texts) {
            names.add(name(GUEST, tenant(header)));
            for (String who : texts) {
                names.add(name(user(who), tenant(header)));
                for (String issuer : claims.contains("iss") ? texts : List.of("a")) {
                    names.add(name(token(issuer, who), tenant(header)));
                }
            }
        }
        assertThat(names.stream().distinct().count()).isEqualTo(names.size());
    }

    @Test
    void aGuestIsNamedByADigestOfTheSessionThatTheyCameWith() {
        configure("onceguard.caller.session=true");
        String guest = name(GUEST, session("first-session"));
        assertThat(guest)
                .matches("session:[\\w-]{22}")
                .isEqualTo(name(null, session("first-session")))
                .isNotEqualTo(name(GUEST, session("second-session")));
        assertThat(name(user("ann"), session("first-session"))).isEqualTo("ann");
        assertThat(name(GUEST, request -> {
                    request.setRequestedSessionId("expired");
                    request.setRequestedSessionIdValid(false);
                }))
                .isNull();
    }

    @ParameterizedTest
    @ValueSource(strings = {"claims=sub", "headers=Tenant", "session=true"})
    void aPropertyBesideAResolverBeanStopsStartUp(String property) {
        ApplicationContextRunner own = runner.withBean(CallerResolver.class, () -> () -> "ann");
        own.run(context -> assertThat(context).hasNotFailed());
        own.withPropertyValues("onceguard.caller." + property)
                .run(context -> assertThat(context).getFailure().hasMessageContaining("beside a CallerResolver bean"));
    }
}
