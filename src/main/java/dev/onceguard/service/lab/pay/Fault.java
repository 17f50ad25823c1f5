package dev.onceguard.service.lab.pay;

/** What happens to a payment. A failure strikes once, and a card stays what it is. */
enum Fault {
    NONE,
    ANSWER_LOST,
    PROVIDER_TIMES_OUT,
    WRITE_FAILS,
    CUSTOMER_LEAVES,
    CARD_DECLINED,
    NEEDS_CONFIRMATION
}
