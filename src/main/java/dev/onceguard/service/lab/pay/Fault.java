package dev.onceguard.service.lab.pay;

/** What goes wrong in one try of a payment. */
enum Fault {
    NONE,
    ANSWER_LOST,
    PROVIDER_TIMES_OUT,
    WRITE_FAILS,
    CUSTOMER_LEAVES,
    CARD_DECLINED;

    static final String HEADER = "Lab-Fault";
}
