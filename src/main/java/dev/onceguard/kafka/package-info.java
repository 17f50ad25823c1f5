/** Internal: what a refusal does to a Kafka message. */
@NullMarked
package dev.onceguard.kafka;

import org.jspecify.annotations.NullMarked;
