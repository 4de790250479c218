#include "recording/write_threads.h"
#include "analysis/places/places.h"
#include "symbols/facts.h"

static void write_process(struct thread_writer *writer, struct chunk_writer *chunk_writer,
                          const struct xtrace_process *process)
{
    const char *path = process->path ? process->path : "";

    if (map_get(&writer->paths, process->number) == path)
        return;
    map_put(&writer->paths, process->number, (void *)path);
    put_number(&chunk_writer->record, process->number);
    put_number(&chunk_writer->record, process->pid);
    put_text(&chunk_writer->record, path);
    size_t count = 0;
    while (process->arguments && process->arguments[count])
        count++;
    put_number(&chunk_writer->record, count);
    for (size_t i = 0; i < count; i++)
        put_text(&chunk_writer->record, process->arguments[i]);
    chunk_writer_event(chunk_writer, RECORD_PROCESS);
}

void write_thread(struct thread_writer *writer, struct chunk_writer *chunk_writer,
                  const struct xtrace_thread *thread)
{
    if (map_get(&writer->threads, thread->number))
        return;
    map_put(&writer->threads, thread->number, (void *)thread);
    write_process(writer, chunk_writer, thread->process);
    put_number(&chunk_writer->record, thread->number);
    put_number(&chunk_writer->record, thread->tid);
    put_number(&chunk_writer->record, thread->process->number);
    chunk_writer_define(chunk_writer, RECORD_THREAD);
}

static void write_area(struct chunk_writer *chunk_writer, struct name_writer *names,
                       const struct notice *notice)
{
    const struct area *area = &notice->area;
    uint64_t module = area->module ? write_module(names, chunk_writer, area->module) + 1 : 0;

    put_number(&chunk_writer->record, notice->thread->number);
    put_number(&chunk_writer->record, area->start);
    put_number(&chunk_writer->record, area->end - area->start);
    put_number(&chunk_writer->record, area->kind);
    put_number(&chunk_writer->record, module);
    put_number(&chunk_writer->record, area->bias);
    chunk_writer_event(chunk_writer, RECORD_AREA);
}

static void write_frame(struct chunk_writer *chunk_writer, struct name_writer *names,
                        const struct notice *notice)
{
    struct code_place place = places_code(notice->thread, notice->address);
    uint64_t scope =
        write_scope(names, chunk_writer, symbols_inline_scope_quietly(place.module, place.offset));

    put_number(&chunk_writer->record, notice->thread->number);
    put_number(&chunk_writer->record, notice->stack);
    put_number(&chunk_writer->record, notice->address);
    put_number(&chunk_writer->record, scope);
    put_number(&chunk_writer->record, scope ? place.offset : 0);
    chunk_writer_event(chunk_writer, RECORD_FRAME);
}

static void write_mark(struct chunk_writer *chunk_writer, const struct notice *notice)
{
    put_number(&chunk_writer->record, notice->thread->number);
    put_number(&chunk_writer->record, notice->mark.kind);
    put_number(&chunk_writer->record, notice->mark.is_outside_window);
    put_text(&chunk_writer->record, notice->mark.text ? notice->mark.text : "");
    chunk_writer_event(chunk_writer, RECORD_MARK);
}

void write_notice(struct thread_writer *writer, struct chunk_writer *chunk_writer,
                  struct name_writer *names, const struct notice *notice)
{
    if (notice->parent)
        write_thread(writer, chunk_writer, notice->parent);
    write_thread(writer, chunk_writer, notice->thread);
    write_process(writer, chunk_writer, notice->thread->process);
    if (notice->kind == NOTICE_AREA) {
        write_area(chunk_writer, names, notice);
        return;
    }
    if (notice->kind == NOTICE_MARK) {
        write_mark(chunk_writer, notice);
        return;
    }
    if (notice->kind == NOTICE_FRAME) {
        write_frame(chunk_writer, names, notice);
        return;
    }
    put_number(&chunk_writer->record, notice->thread->number);
    if (notice->kind == NOTICE_HANDLER_RETURN) {
        chunk_writer_event(chunk_writer, RECORD_HANDLER_RETURN);
        return;
    }
    put_number(&chunk_writer->record, notice->kind);
    put_number(&chunk_writer->record, notice->stack);
    put_number(&chunk_writer->record, notice->parent ? notice->parent->number + 1 : 0);
    put_number(&chunk_writer->record, notice->shares_memory);
    if (notice->signal)
        put_number(&chunk_writer->record, notice->signal);
    chunk_writer_event(chunk_writer, RECORD_NOTICE);
}

void write_last_paths(struct thread_writer *writer, struct chunk_writer *chunk_writer)
{
    MAP_FOR_EACH(entry, &writer->threads)
        write_process(writer, chunk_writer, ((const struct xtrace_thread *)entry->value)->process);
}

void thread_writer_finish(struct thread_writer *writer)
{
    map_finish(&writer->threads);
    map_finish(&writer->paths);
}
