// One method that runs long enough to be compiled.
public class Hot {
    static long spin(long seed) {
        for (int i = 0; i < 1000; i++)
            seed = seed * 31 + (seed >> 7);
        return seed;
    }

    public static void main(String[] arguments) {
        long sum = 0;
        for (int i = 0; i < 100000; i++)
            sum += spin(i);
        System.out.println(ProcessHandle.current().pid() + " " + (sum != 0));
    }
}
