package dev.onceguard.method.finishing;

import dev.onceguard.record.Bytes;
import java.nio.ByteBuffer;
import java.util.Locale;
import java.util.TimeZone;
import org.jspecify.annotations.Nullable;
import org.springframework.context.i18n.LocaleContext;
import org.springframework.context.i18n.LocaleContextHolder;
import org.springframework.context.i18n.SimpleTimeZoneAwareLocaleContext;

/** The locale and the time zone. */
final class CarriedLocale implements Carried {
    @Override
    public String name() {
        return "#locale";
    }

    @Override
    public byte @Nullable [] take() {
        return LocaleContextHolder.getLocaleContext() == null
                ? null
                : Bytes.of(out -> Bytes.writeTexts(
                        out,
                        LocaleContextHolder.getLocale().toLanguageTag(),
                        LocaleContextHolder.getTimeZone().getID()));
    }

    @Override
    public Runnable give(byte @Nullable [] taken) {
        LocaleContext before = LocaleContextHolder.getLocaleContext();
        if (taken != null) {
            ByteBuffer in = ByteBuffer.wrap(taken);
            LocaleContextHolder.setLocaleContext(new SimpleTimeZoneAwareLocaleContext(
                    Locale.forLanguageTag(Bytes.text(in)), TimeZone.getTimeZone(Bytes.text(in))));
        }
        return () -> LocaleContextHolder.setLocaleContext(before);
    }
}
