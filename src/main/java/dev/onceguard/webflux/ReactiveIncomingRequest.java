package dev.onceguard.webflux;

import static java.nio.charset.StandardCharsets.ISO_8859_1;
import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.Objects.requireNonNull;
import static java.util.Objects.requireNonNullElse;

import dev.onceguard.IdempotencyException;
import dev.onceguard.RefusalCode;
import dev.onceguard.budget.Buffer;
import dev.onceguard.budget.BufferBudget;
import dev.onceguard.http.Forms;
import dev.onceguard.http.IncomingRequest;
import dev.onceguard.http.PortableHeaders;
import jakarta.servlet.http.Part;
import java.io.IOException;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.atomic.AtomicLong;
import java.util.concurrent.atomic.AtomicReference;
import java.util.stream.Collectors;
import lombok.SneakyThrows;
import org.jspecify.annotations.Nullable;
import org.springframework.core.ResolvableType;
import org.springframework.core.codec.DecodingException;
import org.springframework.core.io.ByteArrayResource;
import org.springframework.core.io.buffer.DataBuffer;
import org.springframework.core.io.buffer.DataBufferUtils;
import org.springframework.http.HttpHeaders;
import org.springframework.http.InvalidMediaTypeException;
import org.springframework.http.MediaType;
import org.springframework.http.codec.multipart.DefaultPartHttpMessageReader;
import org.springframework.http.codec.multipart.FilePart;
import org.springframework.http.codec.multipart.MultipartHttpMessageReader;
import org.springframework.http.server.reactive.ServerHttpRequest;
import org.springframework.http.server.reactive.ServerHttpRequestDecorator;
import org.springframework.util.LinkedMultiValueMap;
import org.springframework.util.MultiValueMap;
import org.springframework.util.StreamUtils;
import org.springframework.web.server.ServerWebExchange;
import reactor.core.publisher.Flux;
import reactor.core.publisher.Mono;

/** A reactive request, as the protocol sees it. Its body is read before anyone asks, since the protocol does not wait. */
final class ReactiveIncomingRequest implements IncomingRequest {
    private static final ResolvableType PARTS = ResolvableType.forClassWithGenerics(
            MultiValueMap.class, String.class, org.springframework.http.codec.multipart.Part.class);

    private static final MultipartHttpMessageReader MULTIPART = inMemoryReader();

    private final ServerWebExchange exchange;
    private final ServerHttpRequest request;
    private final Buffer bytes;
    private final MultiValueMap<String, String> parameters;
    private final CompletableFuture<Boolean> consumed = new CompletableFuture<>();
    private @Nullable List<Part> parts;
    private boolean read;
    private boolean isFormParsed;
    private boolean dropped;

    ReactiveIncomingRequest(ServerWebExchange exchange, Buffer bytes) {
        this.exchange = exchange;
        this.request = exchange.getRequest();
        this.bytes = bytes;
        this.parameters = new LinkedMultiValueMap<>();
        String query = request.getURI().getRawQuery();
        try {
            parameters.addAll(Forms.fields(query, UTF_8));
        } catch (IllegalArgumentException undecodable) {
            // Whoever answers it may have another charset in mind, so it counts as it is written.
            parameters.add("&", requireNonNull(query));
        }
    }

    /** The body is in memory and within its limit already. */
    private static MultipartHttpMessageReader inMemoryReader() {
        DefaultPartHttpMessageReader parts = new DefaultPartHttpMessageReader();
        parts.setMaxInMemorySize(-1);
        parts.setMaxParts(Forms.MOST_FIELDS);
        return new MultipartHttpMessageReader(parts);
    }

    /** It takes memory only as the bytes arrive, and waits for room on a thread that may. */
    Mono<Void> read() {
        if (contentLength() > bytes.limit()) {
            return Mono.error(new IdempotencyException(RefusalCode.REQUEST_TOO_LARGE));
        }
        AtomicReference<@Nullable IdempotencyException> noRoom = new AtomicReference<>();
        AtomicLong arrived = new AtomicLong();
        return Chunks.copies(request.getBody())
                .concatMap(chunk -> {
                    if (arrived.addAndGet(chunk.length) > bytes.limit()) {
                        return Mono.error(new IdempotencyException(RefusalCode.REQUEST_TOO_LARGE));
                    }
                    // After a refusal the rest is read and dropped, or the client might never see the advice to retry.
                    return noRoom.get() != null || bytes.append(chunk) ? Mono.empty() : appendLater(chunk, noRoom);
                })
                .then(Mono.defer(() -> {
                    IdempotencyException refusal = noRoom.get();
                    read = true;
                    return refusal != null ? Mono.error(refusal) : parse();
                }));
    }

    private Mono<Object> appendLater(byte[] chunk, AtomicReference<@Nullable IdempotencyException> noRoom) {
        return Mono.fromRunnable(() -> {
                    try {
                        bytes.awaitRoom(chunk.length);
                        bytes.append(chunk);
                    } catch (IdempotencyException refusal) {
                        bytes.clear();
                        noRoom.set(refusal);
                    }
                })
                .subscribeOn(GuardThreads.BODIES);
    }

    /** A form or an upload that cannot be parsed counts by its bytes. If a filter has parsed it before, the exchange has the result. */
    private Mono<Void> parse() {
        if (isForm()) {
            return (isGone()
                            ? exchange.getFormData().filter(form -> !form.isEmpty())
                            : Mono.fromCallable(this::formFields))
                    .doOnNext(form -> {
                        parameters.addAll(form);
                        isFormParsed = true;
                    })
                    .onErrorComplete(IllegalArgumentException.class)
                    .then();
        }
        if (!IncomingRequest.mediaType(contentType()).equals(MediaType.MULTIPART_FORM_DATA_VALUE)) {
            return Mono.empty();
        }
        return (isGone()
                        ? exchange.getMultipartData()
                        : Mono.defer(() -> MULTIPART.readMono(PARTS, upload(), Map.of())))
                .flatMapIterable(
                        all -> all.values().stream().flatMap(List::stream).toList())
                .concatMap(ReactiveIncomingRequest::part)
                .collectList()
                .filter(found -> !found.isEmpty())
                .doOnNext(found -> parts = found)
                .onErrorComplete(e -> e instanceof DecodingException
                        || e instanceof IllegalStateException
                        || e instanceof InvalidMediaTypeException)
                .then();
    }

    /** Clients leave out the quotes around a boundary such as {@code ----=_Part_1}, and Spring then cannot read its type. */
    private ServerHttpRequest upload() {
        String type = requireNonNull(contentType()).replaceFirst("(?i)(;\\s*boundary=)([^\";\\s]+)", "$1\"$2\"");
        HttpHeaders headers = new HttpHeaders();
        headers.set(HttpHeaders.CONTENT_TYPE, type);
        return new ServerHttpRequestDecorator(withBody(keptBody())) {
            @Override
            public HttpHeaders getHeaders() {
                return headers;
            }
        };
    }

    private MultiValueMap<String, String> formFields() throws IOException {
        MediaType type = requireNonNull(request.getHeaders().getContentType());
        return Forms.fields(
                StreamUtils.copyToString(bytes.input(), ISO_8859_1), requireNonNullElse(type.getCharset(), UTF_8));
    }

    private static Mono<Part> part(org.springframework.http.codec.multipart.Part part) {
        return Chunks.copies(DataBufferUtils.join(part.content()))
                .single(new byte[0])
                .map(content -> new Part(
                        part.name(),
                        part instanceof FilePart file ? file.filename() : null,
                        part.headers().getFirst(HttpHeaders.CONTENT_TYPE),
                        content.length,
                        new ByteArrayResource(content)));
    }

    /** Whether someone read the body before the guard could. */
    boolean isGone() {
        return bytes.size() == 0
                && (contentLength() > 0
                        || (!headers(HttpHeaders.TRANSFER_ENCODING).isEmpty() && isForm()));
    }

    boolean isKept() {
        return read && !isGone();
    }

    boolean isLarge() {
        return bytes.size() > BufferBudget.SMALL;
    }

    /** The request with the body that was read. */
    ServerHttpRequest rereadable() {
        return withBody(Flux.defer(this::keptBody).doOnComplete(() -> consumed.complete(true)));
    }

    private ServerHttpRequest withBody(Flux<DataBuffer> body) {
        return new ServerHttpRequestDecorator(request) {
            @Override
            public Flux<DataBuffer> getBody() {
                return body;
            }
        };
    }

    private synchronized Flux<DataBuffer> keptBody() {
        return dropped
                ? Flux.error(new IOException("The body has been read once, and its client has gone"))
                : Flux.fromIterable(bytes.chunks()).map(exchange.getResponse().bufferFactory()::wrap);
    }

    /** The client has gone, and its work may take any time. A large body gives its room back as soon as the work has read it. */
    @SuppressWarnings("FutureReturnValueIgnored") // Dropping cannot fail.
    void dropOnceConsumed() {
        consumed.thenRun(this::drop);
    }

    private synchronized void drop() {
        if (isLarge()) {
            dropped = true;
            bytes.clear();
        }
    }

    /** The fingerprint is taken, and the copies of the parts would hold memory that no budget counts. */
    void dropFiles() {
        if (parts != null) {
            parts = parts.stream()
                    .filter(part -> part.fileName() == null && part.size() <= BufferBudget.SMALL)
                    .toList();
        }
    }

    @Override
    public String method() {
        return request.getMethod().name();
    }

    @Override
    public String path() {
        return request.getPath().value();
    }

    @Override
    public List<String> headers(String name) {
        return PortableHeaders.values(request.getHeaders(), name);
    }

    @Override
    public @Nullable String contentType() {
        return request.getHeaders().getFirst(HttpHeaders.CONTENT_TYPE);
    }

    @Override
    public long contentLength() {
        return request.getHeaders().getContentLength();
    }

    @Override
    @SneakyThrows(IOException.class)
    public List<String> parameter(String name) {
        List<String> values = new ArrayList<>(parameters.getOrDefault(name, List.of()));
        for (Part part : parts()) {
            if (part.fileName() == null && part.name().equals(name)) {
                values.add(StreamUtils.copyToString(part.content().getInputStream(), UTF_8));
            }
        }
        return values;
    }

    @Override
    public Map<String, String[]> parameters() {
        return parameters.entrySet().stream().collect(Collectors.toMap(Map.Entry::getKey, entry -> entry.getValue()
                .toArray(String[]::new)));
    }

    @Override
    public String csrfParameter() {
        return "_csrf";
    }

    @Override
    public boolean isMultipart() {
        return parts != null;
    }

    @Override
    public List<Part> parts() {
        return requireNonNullElse(parts, List.of());
    }

    @Override
    public @Nullable Body body() {
        if (isFormParsed) {
            return Body.EMPTY;
        }
        return isGone() ? null : new Body(bytes.size(), bytes::input);
    }
}
