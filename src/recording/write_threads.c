#include "recording/write_threads.h"

static void write_process(struct thread_writer *writer, struct scribe *scribe,
                          const struct xtrace_process *process)
{
    const char *path = process->path ? process->path : "";

    if (map_get(&writer->paths, process->number) == path)
        return;
    map_put(&writer->paths, process->number, (void *)path);
    put_number(&scribe->record, process->number);
    put_number(&scribe->record, process->pid);
    put_text(&scribe->record, path);
    scribe_event(scribe, RECORD_PROCESS);
}

void write_thread(struct thread_writer *writer, struct scribe *scribe,
                  const struct xtrace_thread *thread)
{
    if (map_get(&writer->threads, thread->number))
        return;
    map_put(&writer->threads, thread->number, (void *)thread);
    write_process(writer, scribe, thread->process);
    put_number(&scribe->record, thread->number);
    put_number(&scribe->record, thread->tid);
    put_number(&scribe->record, thread->process->number);
    scribe_define(scribe, RECORD_THREAD);
}

static void write_area(struct scribe *scribe, struct name_writer *names,
                       const struct notice *notice)
{
    const struct area *area = &notice->area;
    uint64_t module = area->module ? write_module(names, scribe, area->module) + 1 : 0;

    put_number(&scribe->record, notice->thread->number);
    put_number(&scribe->record, area->start);
    put_number(&scribe->record, area->end - area->start);
    put_number(&scribe->record, area->kind);
    put_number(&scribe->record, module);
    put_number(&scribe->record, area->bias);
    scribe_event(scribe, RECORD_AREA);
}

void write_notice(struct thread_writer *writer, struct scribe *scribe, struct name_writer *names,
                  const struct notice *notice)
{
    if (notice->parent)
        write_thread(writer, scribe, notice->parent);
    write_thread(writer, scribe, notice->thread);
    write_process(writer, scribe, notice->thread->process);
    if (notice->kind == NOTICE_AREA) {
        write_area(scribe, names, notice);
        return;
    }
    put_number(&scribe->record, notice->thread->number);
    put_number(&scribe->record, notice->kind);
    put_number(&scribe->record, notice->stack);
    put_number(&scribe->record, notice->parent ? notice->parent->number + 1 : 0);
    put_number(&scribe->record, notice->shares_memory);
    scribe_event(scribe, RECORD_NOTICE);
}

void write_last_paths(struct thread_writer *writer, struct scribe *scribe)
{
    MAP_FOR_EACH(entry, &writer->threads)
        write_process(writer, scribe, ((const struct xtrace_thread *)entry->value)->process);
}

void thread_writer_finish(struct thread_writer *writer)
{
    map_finish(&writer->threads);
    map_finish(&writer->paths);
}
