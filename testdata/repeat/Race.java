// Threads race for a counter while the compilers and the collector work.
public class Race {
  static volatile int counter;

  public static void main(String[] arguments) throws InterruptedException {
    long began = System.nanoTime();
    Thread[] threads = new Thread[3];
    for (int i = 0; i < threads.length; i++) {
      threads[i] = new Thread(() -> {
        for (int round = 0; round < 100000; round++) counter += new StringBuilder().append(round).length();
      });
      threads[i].start();
    }
    for (Thread thread : threads) thread.join();
    System.gc();
    System.out.println(counter);
    System.out.println(new Object().hashCode());
    System.out.println(new java.util.Random().nextInt());
    System.out.println(System.nanoTime() - began);
  }
}
