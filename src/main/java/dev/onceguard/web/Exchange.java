package dev.onceguard.web;

import static java.util.Objects.requireNonNull;

import dev.onceguard.core.Run;
import dev.onceguard.core.Verdict;
import dev.onceguard.method.GuardedMethod;
import dev.onceguard.store.Answer;
import dev.onceguard.store.Digest;
import jakarta.servlet.AsyncEvent;
import jakarta.servlet.AsyncListener;
import jakarta.servlet.DispatcherType;
import jakarta.servlet.http.HttpServletRequest;
import jakarta.servlet.http.HttpServletResponse;
import java.io.IOException;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/**
 * One request on its way through the filter, the interceptor and the advisor. A run is recorded once both its verdict
 * and its response are known. With an async handler either may come first, on any thread.
 */
final class Exchange implements AsyncListener {
    static final String ATTRIBUTE = Exchange.class.getName();

    /** What the interceptor learnt before the arguments were bound. */
    record Arrival(GuardedMethod method, HttpServletRequest request, DispatcherType dispatch, Digest fingerprint) {}

    final RereadableRequest request;
    final HeldResponse response;
    private final int responseLimit;

    @Nullable
    Arrival arrival;

    private @Nullable StoredResponse replay;
    private @Nullable Run run;
    private @Nullable Runnable beforeEnd;
    private Map<String, List<String>> headersBefore = Map.of();
    private @Nullable RuntimeException failedCommit;
    private boolean awaitsAsync;
    private boolean judged;
    private boolean over;
    private volatile boolean spoiled;

    Exchange(HttpServletRequest request, HttpServletResponse response, int responseLimit) {
        this.request = new RereadableRequest(request);
        this.response = new HeldResponse(response);
        this.responseLimit = responseLimit;
        request.setAttribute(ATTRIBUTE, this);
    }

    static @Nullable Exchange of(HttpServletRequest request) {
        return (Exchange) request.getAttribute(ATTRIBUTE);
    }

    boolean isGuarded() {
        return run != null || replay != null;
    }

    boolean isReplay() {
        return replay != null;
    }

    /** Whatever Spring MVC makes of the null that the advisor returns is dropped. */
    void replay(StoredResponse stored) {
        replay = stored;
        response.hold(0, () -> {});
        response.mute(true);
    }

    void cancelReplay() {
        replay = null;
        response.abandon();
    }

    /** Nothing of a transactional answer leaves before the commit, however large it is. */
    void capture(Run run, boolean transactional) {
        if (transactional) {
            headersBefore = new LinkedHashMap<>();
            response.getHeaderNames().forEach(name -> headersBefore.put(name, List.copyOf(response.getHeaders(name))));
        }
        this.run = run;
        request.responseIsHeld();
        response.hold(transactional ? Integer.MAX_VALUE : responseLimit, () -> record(null));
    }

    /** The handler's work goes on after it has returned. */
    void awaitAsync(Runnable beforeEnd) {
        this.awaitsAsync = true;
        this.beforeEnd = beforeEnd;
    }

    /** What the client gets is not the handler's answer, so it must not be replayed. */
    void spoil() {
        spoiled = true;
    }

    /** Whether the handler set an error status. A timeout's status is not the handler's. */
    synchronized boolean hasErrorStatus() {
        return !over && !spoiled && response.getStatus() >= 400;
    }

    void workEnded(Verdict verdict) {
        Run ended = requireNonNull(run);
        ended.judge(verdict);
        synchronized (this) {
            judged = true;
            if (!over) {
                return;
            }
        }
        ended.finish(Answer.NONE);
    }

    /** Commits a transactional run. Other runs wait for the filter, by when open-in-view has freed its connection. */
    void commit() {
        if (run != null && run.commits()) {
            try {
                record(response.snapshot());
            } catch (RuntimeException e) {
                failedCommit = e;
            }
        }
    }

    /** The filter chain has returned. Throws what a failed commit threw, with the handler's answer taken back. */
    void leave() throws IOException {
        commit();
        if (failedCommit != null) {
            response.abandon();
            response.reset();
            headersBefore.forEach((name, values) -> values.forEach(value -> response.addHeader(name, value)));
            throw failedCommit;
        } else if (replay != null) {
            response.abandon();
            replay.replayTo(response);
        } else if (run != null && awaitsAsync && request.isAsyncStarted()) {
            awaitsAsync = false;
            request.getAsyncContext().addListener(this);
        } else if (run != null) {
            record(request.isAsyncStarted() ? null : response.snapshot());
            response.send();
        }
    }

    /** The filter chain has thrown. */
    void abort() {
        if (isGuarded()) {
            record(null);
            response.abandon();
        }
    }

    private void record(@Nullable StoredResponse answer) {
        if (run == null) {
            return;
        }
        if (beforeEnd != null) {
            beforeEnd.run();
        }
        synchronized (this) {
            boolean due = judged && !over;
            over = true;
            if (!due) {
                return;
            }
        }
        if (answer == null || spoiled || answer.status() >= 400) {
            if (run.commits()) {
                // The client is about to see an error, so the work must not stand.
                run.judge(Verdict.FAILED);
            }
            run.finish(Answer.NONE);
        } else {
            run.finish(answer.body().length > responseLimit ? Answer.NONE : answer.toAnswer());
        }
    }

    @Override
    public void onTimeout(AsyncEvent event) {
        spoil();
    }

    @Override
    public void onError(AsyncEvent event) {
        spoil();
    }

    /** Covers a request that the container ends with no second dispatch. */
    @Override
    public void onComplete(AsyncEvent event) {
        record(null);
    }

    @Override
    public void onStartAsync(AsyncEvent event) {}
}
