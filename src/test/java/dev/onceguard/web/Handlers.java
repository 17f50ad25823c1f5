package dev.onceguard.web;

import static java.util.concurrent.TimeUnit.MILLISECONDS;

import dev.onceguard.Idempotent;
import dev.onceguard.OnCrash;
import dev.onceguard.OnDuplicate;
import jakarta.servlet.http.HttpServletRequest;
import jakarta.servlet.http.HttpServletResponse;
import java.io.IOException;
import java.io.InputStream;
import java.io.OutputStream;
import java.io.Reader;
import java.net.SocketTimeoutException;
import java.net.URI;
import java.util.List;
import java.util.Map;
import java.util.UUID;
import java.util.concurrent.CompletableFuture;
import org.springframework.http.HttpStatus;
import org.springframework.http.HttpStatusCode;
import org.springframework.http.ProblemDetail;
import org.springframework.http.ResponseEntity;
import org.springframework.stereotype.Controller;
import org.springframework.ui.Model;
import org.springframework.validation.BindingResult;
import org.springframework.web.bind.annotation.PathVariable;
import org.springframework.web.bind.annotation.PostMapping;
import org.springframework.web.bind.annotation.RequestBody;
import org.springframework.web.bind.annotation.RequestHeader;
import org.springframework.web.bind.annotation.RequestParam;
import org.springframework.web.bind.annotation.ResponseBody;
import org.springframework.web.bind.annotation.ResponseStatus;
import org.springframework.web.multipart.MultipartFile;
import org.springframework.web.servlet.ModelAndView;

@Controller
public class Handlers {
    private static int run() {
        return GuardedApp.work().getAsInt();
    }

    @Idempotent(value = "charge", noRetryFor = SocketTimeoutException.class)
    @PostMapping({"/charge", "/orders/{id}/refund"})
    ResponseEntity<Map<String, Object>> charge() {
        int run = run();
        return ResponseEntity.created(URI.create("/charges/" + run))
                .header("Set-Cookie", "session=" + run)
                .header("Link", "<a>", "<b>")
                .body(Map.of("id", UUID.randomUUID()));
    }

    @Idempotent(value = "order", token = true)
    @PostMapping("/order")
    @ResponseBody
    int order() {
        return run();
    }

    @Idempotent("json")
    @PostMapping("/json")
    @ResponseBody
    Map<String, Object> json(@RequestBody Map<String, Object> body) {
        body.put("run", run());
        return body;
    }

    @Idempotent("echo")
    @PostMapping("/echo")
    void echo(Reader body, @RequestHeader("Content-Length") int length, HttpServletResponse response)
            throws IOException {
        run();
        response.setContentLength(length);
        response.setContentType("text/plain;charset=UTF-8");
        body.transferTo(response.getWriter());
        response.flushBuffer();
    }

    @Idempotent("upload")
    @PostMapping("/upload")
    @ResponseBody
    byte[] upload(@RequestParam MultipartFile file) throws IOException {
        run();
        return file.getBytes();
    }

    @Idempotent("rerun")
    @PostMapping("/nothing")
    @ResponseStatus(HttpStatus.NO_CONTENT)
    void nothing() {
        run();
    }

    @Idempotent("shape")
    @PostMapping("/shape/{shape}")
    @ResponseBody
    Object shape(@PathVariable String shape, HttpServletRequest request, HttpServletResponse response)
            throws IOException {
        int run = run();
        switch (shape) {
            case "set404" -> response.setStatus(404);
            case "sendError" -> response.sendError(409);
            case "sendRedirect" -> response.sendRedirect("/done/" + run);
            case "seeOther" -> response.sendRedirect("/done/" + run, 303);
            case "redirectThenText" ->
                response.sendRedirect(response.encodeRedirectURL(
                        "/done/" + request.getSession().isNew()));
            default -> {}
        }
        return switch (shape) {
            case "entity400" -> ResponseEntity.badRequest().body("no");
            case "problem" -> ProblemDetail.forStatus(402);
            case "envelope" -> Map.of("error", "no stock");
            case "entityEnvelope" -> ResponseEntity.ok(Map.of("error", "no stock"));
            case "redirectThenText" -> "ignored";
            case "orTimeout" -> new CompletableFuture<>().orTimeout(1, MILLISECONDS);
            case "large" -> "x".repeat(3 << 20);
            case "unrenderable" -> new Unrenderable();
            case "view" -> new ModelAndView("receipt", Map.of("run", run));
            case "view422" -> new ModelAndView("receipt", HttpStatusCode.valueOf(422));
            default -> null;
        };
    }

    @Idempotent("page")
    @PostMapping("/page")
    String page(@RequestParam String view, Model model) {
        model.addAttribute("run", run());
        return view;
    }

    @PostMapping("/plain")
    @ResponseBody
    String plain(InputStream body) throws IOException {
        return UUID.randomUUID() + " " + body.transferTo(OutputStream.nullOutputStream());
    }

    record Delivery(String id, long sentAt) {}

    @Idempotent(value = "hook", key = "#delivery.id")
    @PostMapping("/hook")
    @ResponseBody
    int hook(@RequestBody Delivery delivery) {
        return run();
    }

    record Form(int amount) {}

    @Idempotent("form")
    @PostMapping("/form")
    @ResponseBody
    int form(Form form, BindingResult errors) {
        return run();
    }

    @Idempotent("fussy")
    @PostMapping("/fussy")
    @ResponseBody
    Object fussy() {
        return run();
    }

    @Idempotent(value = "rerun", onCrash = OnCrash.RERUN)
    @PostMapping("/rerun")
    @ResponseBody
    String rerun() {
        return run() + " " + UUID.randomUUID();
    }

    @Idempotent(value = "patient", waitFor = "${patience:20s}")
    @PostMapping("/patient")
    @ResponseBody
    int patient() {
        return run();
    }

    @Idempotent(value = "hasty", waitFor = "100ms", message = "{busy}", onDuplicate = OnDuplicate.REJECT)
    @PostMapping("/hasty")
    @ResponseBody
    String hasty() {
        return "secret " + run();
    }

    @Idempotent(value = "brief", retention = "4s", required = false)
    @PostMapping("/brief")
    @ResponseBody
    int brief() {
        return run();
    }

    public static final class Unrenderable {
        public String getValue() {
            return List.<String>of().get(0);
        }
    }
}
