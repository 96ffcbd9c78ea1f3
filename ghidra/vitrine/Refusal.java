package vitrine;

/** A failure in words for the user: what failed, with which value, and what to do. */
final class Refusal extends RuntimeException {
    private static final long serialVersionUID = 1;

    /** The request itself was wrong, rather than the file. */
    boolean isUsage;

    Refusal(String format, Object... values) { super(format.formatted(values)); }

    static Refusal usage(String format, Object... values) {
        Refusal refusal = new Refusal(format, values);
        refusal.isUsage = true;
        return refusal;
    }
}
