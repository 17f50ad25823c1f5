package dev.onceguard.web;

/** The properties that the web layer obeys. Sizes are in bytes. */
public record WebSettings(String tokenParameter, int requestSize, int responseSize, int filterOrder) {}
