package dev.onceguard.web;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import dev.onceguard.testing.App;
import dev.onceguard.testing.Call;
import dev.onceguard.testing.Job;
import dev.onceguard.testing.Reply;
import jakarta.servlet.ServletContext;
import java.io.ByteArrayInputStream;
import java.net.http.HttpRequest;
import java.time.Duration;
import java.util.List;
import java.util.stream.Stream;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.AfterParameterizedClassInvocation;
import org.junit.jupiter.params.BeforeParameterizedClassInvocation;
import org.junit.jupiter.params.Parameter;
import org.junit.jupiter.params.ParameterizedClass;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

/** Sends each request to a guarded handler and to its unguarded twin, on both containers and at both ends of the filter chain. */
@ParameterizedClass
@CsvSource({"tomcat, 2147483647", "jetty, 2147483647", "tomcat, -50", "jetty, -50"})
@Tag("full")
class DifferentialTest {
    private static final String FILE = "--b\r\nContent-Disposition: form-data; name=";
    private static App app;

    @Parameter(0)
    String container;

    @Parameter(1)
    int filterOrder;

    @BeforeParameterizedClassInvocation
    static void start(String container, int filterOrder) {
        app = App.start(
                TwinApp.class,
                "onceguard.store=memory",
                "container=" + container,
                "onceguard.filter-order=" + filterOrder);
        assertThat(app.bean(ServletContext.class).getServerInfo()).containsIgnoringCase(container);
    }

    @AfterParameterizedClassInvocation
    static void stop() {
        app.close();
    }

    private static Call call(Job job, String twin, String request, String body, String header) {
        String[] line = request.split(" ", -1);
        Call call = Call.to(app.port(), line[0], twin + line[1])
                .header("Job", job.id)
                .key(job.id)
                .timeout(Duration.ofSeconds(10));
        for (String each : header == null ? new String[0] : header.split("; ")) {
            call = call.header(each.split(": ", 2)[0], each.split(": ", 2)[1]);
        }
        String[] content = body == null ? new String[] {""} : (body + " ").split(" ", 2);
        String text = body == null ? "" : content[1].trim();
        return switch (content[0]) {
            case "json" -> call.json(text);
            case "form" -> call.form(text);
            case "text" -> call.body("text/plain;charset=UTF-8", text);
            case "chunked" -> call.body("text/plain;charset=UTF-8", chunks(text));
            case "chunked-form" -> call.body("application/x-www-form-urlencoded", chunks(text));
            case "multipart" ->
                call.body(
                        "multipart/form-data; boundary=b",
                        FILE + "file; filename=f\r\n\r\nfile\r\n" + FILE + "a\r\n\r\n" + text + "\r\n--b--\r\n");
            default -> call;
        };
    }

    private static HttpRequest.BodyPublisher chunks(String text) {
        return HttpRequest.BodyPublishers.ofInputStream(() -> new ByteArrayInputStream(text.getBytes(UTF_8)));
    }

    private static List<Object> seen(Reply reply) {
        return List.of(
                reply.status(),
                Stream.of("Content-Type", "Content-Language", "Content-Range", "Location", "Shown")
                        .map(name -> reply.response().headers().allValues(name))
                        .toList(),
                reply.text());
    }

    @ParameterizedTest
    @CsvSource(delimiter = '|', textBlock = """
            POST /servlet/stream           | text é                |                              | replay
            POST /servlet/stream           | chunked é             |                              | replay
            POST /servlet/stream           | chunked               |                              | replay
            POST /servlet/stream           |                       |                              | replay
            POST /servlet/stream           | form b=%32&a=+1       |                              | replay
            POST /servlet/stream           | form b=2              | Filter: csrf                 | replay
            POST /servlet/stream           | form b=2              | Filter: logging              | replay
            POST /servlet/stream           | form b=2              | Filter: repeating            | replay
            POST /servlet/stream           | text c2VjcmV0         | Filter: decrypting           | replay
            POST /servlet/reader           | form b=%32&a=+1       |                              | replay
            POST /servlet/reader           | text é                | Filter: repeating            | replay
            POST /servlet/twice            | text one              |                              | replay
            POST /servlet/twice            | text one              | Filter: logging              | replay
            POST /servlet/twice            | text one              | Filter: repeating            | replay
            POST /servlet/byByte           | text ab               |                              | replay
            POST /servlet/byByte           | text ab               | Filter: repeating            | replay
            POST /servlet/audited          | text one              | Filter: auditing             | replay
            POST /servlet/audited          | text one              | Filter: auditing repeating   | replay
            POST /servlet/attribute        | text one              | Filter: consuming            | replay or duplicate
            POST /servlet/parameters?b=1   | form a=%C3%A9+&b=2&c  |                              | replay
            POST /servlet/parameters       | form a=%3Cb           | Filter: escaping             | replay
            POST /servlet/parameters       | form a=1              | Filter: csrf                 | replay
            POST /servlet/parameters       | form                  | Filter: csrf                 | replay
            POST /servlet/parameters       | chunked-form a=1      | Filter: csrf                 | replay
            POST /servlet/parameters       | chunked-form          |                              | replay
            POST /servlet/parameters       | chunked-form          | Filter: csrf                 | replay or duplicate
            PUT /servlet/parameters        | form a=1              |                              | replay
            POST /servlet/host             |                       | Filter: forwarded; Forwarded: proto=https;host=shop.test | replay
            POST /servlet/forward          |                       |                              | replay
            POST /servlet/contextForward   |                       |                              | replay
            POST /servlet/twinForward      | text one              |                              | duplicate
            POST /servlet/include          |                       |                              | replay
            POST /servlet/redirect         |                       |                              | replay
            POST /servlet/closed           |                       |                              | replay
            POST /servlet/reset            |                       |                              | replay
            POST /servlet/headers          |                       |                              | replay
            POST /servlet/large            |                       |                              | duplicate
            POST /bound                    | json {"a":1}          | Filter: repeating            | replay
            POST /text                     | form b=%32&a=+1       |                              | replay
            POST /text?q=1                 | form b=%32&a=+1       |                              | replay
            POST /text                     | json {"a": 1}         | Filter: logging etag         | replay
            POST /fields?a=0               | form a=1&b=2          |                              | replay
            PATCH /fields                  | form a=1              | Filter: logging              | replay
            POST /upload?a=1               | multipart 2           |                              | replay
            GET /download                  |                       | Filter: etag                 | replay
            GET /download                  |                       | Range: bytes=0-0             | duplicate
            GET /download                  |                       | If-None-Match: "v1"          | duplicate
            POST /reason                   |                       |                              | duplicate
            POST /retried                  |                       |                              | replay
            POST /target                   |                       |                              | replay
            POST /front?to=/text           | text one              |                              | replay
            POST /front?to=/target         |                       |                              | replay
            POST /front?to=/servlet/forward |                      |                              | replay
            """)
    void aGuardedHandlerAnswersAsItsTwinDoes(String request, String body, String header, String repeat) {
        Job plain = Job.create();
        Job job = Job.create();
        List<Object> expected =
                seen(call(plain, "/plain", request, body, header).send());
        assertThat((int) expected.get(0)).as("%s", expected).isLessThan(400);
        Call guarded = call(job, "/guarded", request, body, header);

        assertThat(seen(guarded.send())).isEqualTo(expected);

        Reply again = guarded.send();
        assertThat(repeat).as(again.outcome()).contains(again.outcome().replaceFirst("\\d+ ", ""));
        if (again.replayed()) {
            assertThat(seen(again)).isEqualTo(expected);
        }
        assertThat(job.runs()).isEqualTo(plain.runs());
    }

    @ParameterizedTest
    @CsvSource(delimiter = '|', textBlock = """
            POST /upload?a=1        | multipart 2   | POST /upload?a=3        | multipart 2   |                    | key_reused
            POST /upload?a=1        | multipart 2   | POST /upload?a=2        | multipart 1   |                    | key_reused
            POST /servlet/stream    | form a=1      | POST /servlet/stream    | form a=2      |                    | key_reused
            POST /bound             | json {"a":1}  | POST /bound             | json {"a":2}  | Filter: repeating  | key_reused
            POST /text              | text MQ==     | POST /text              | text Mg==     | Filter: decrypting | key_reused
            POST /servlet/audited   | text one      | POST /servlet/audited   | text two      | Filter: auditing   | key_reused
            POST /servlet/attribute | text one      | POST /servlet/attribute | text two      | Filter: consuming  | key_reused or duplicate
            POST /servlet/attribute | chunked one   | POST /servlet/attribute | chunked two   | Filter: consuming  | key_reused or duplicate
            POST /servlet/attribute | form a=1      | POST /servlet/attribute | form a=2      | Filter: consuming  | key_reused or duplicate
            """)
    void anotherRequestNeverGetsTheFirstOnesAnswer(
            String first, String body, String second, String otherBody, String header, String refusal) {
        Job job = Job.create();
        assertThat(call(job, "/guarded", first, body, header).send().status()).isLessThan(300);
        assertThat(refusal)
                .contains(call(job, "/guarded", second, otherBody, header)
                        .outcome()
                        .replaceFirst("\\d+ ", ""));
        assertThat(job.runs()).isOne();
    }

    @Test
    void aFormIsTheSameRequestWhoeverParsesIt() {
        Job job = Job.create();
        String request = "POST /servlet/parameters?b=1";
        assertThat(call(job, "/guarded", request, "form a=%C3%A9+&b=2&c", "Filter: csrf")
                        .outcome())
                .isEqualTo("200");
        assertThat(call(job, "/guarded", request, "form c=&b=2&a=%c3%a9%20", null)
                        .outcome())
                .isEqualTo("200 replay");
        assertThat(call(job, "/guarded", request, "form a=%FF", null).outcome()).isEqualTo("400");
        assertThat(call(job, "/guarded", request, "form " + "a&".repeat(10_001), null)
                        .outcome())
                .isEqualTo("413 request_too_large");
    }

    @Test
    void aHeadRunsNothingAndSpendsNothing() {
        Job job = Job.create();
        assertThat(call(job, "/guarded", "HEAD /download", null, null).send().status())
                .isEqualTo(405);
        assertThat(job.runs()).isZero();
        assertThat(call(job, "/guarded", "GET /download", null, null).send().text())
                .isEqualTo("the whole file");
    }

    @ParameterizedTest
    @ValueSource(strings = {"GET /open/1", "POST /open/1", "POST /guarded/servlet/open", "POST /guarded/text"})
    void anUnguardedRouteMeetsNoWrapperOfOurs(String request) {
        assertThat(call(Job.create(), "", request, "text one", "Filter: repeating; Open: yes")
                        .send()
                        .text())
                .startsWith(TwinApp.BodyWrapper.class.getName())
                .doesNotContain(BufferingResponseWrapper.class.getName());
    }
}
