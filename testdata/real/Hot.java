// Gets compiled while it runs, and then throws from compiled code, which the JVM does by faulting.
public class Hot {
    static int length(int[] values) {
        return values.length;
    }

    public static void main(String[] arguments) throws Exception {
        long[] sum = {0};
        Thread worker = new Thread(() -> {
            for (int i = 0; i < 3_000_000; i++) {
                try {
                    sum[0] += length(i % 1_000_000 == 999_999 ? null : new int[i % 7]);
                } catch (NullPointerException expected) {
                    sum[0] *= 3;
                }
            }
        });
        worker.start();
        worker.join();
        System.out.println(sum[0]);
        System.exit(3);
    }
}
