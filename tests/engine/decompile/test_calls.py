"""What compilers put between a caller and its callee is seen through, with no list of names."""

import re

import pytest
from proof.builds import COMPILERS, Cache, own_sources
from proof.trials import judge, vitrine_decompiler
from support.product import PROGRAM

SHARED = ["-shared", "-fPIC", "-s"]
SCHEMES = {
    "retpolines": ("gcc", "-O2", "-mindirect-branch=thunk", "-mfunction-return=thunk"),
    "inline-retpolines": ("gcc", "-O2", "-mindirect-branch=thunk-inline"),
    "clang-retpolines": ("clang", "-O2", "-mretpoline"),
    "x86-retpolines": ("gcc32", "-O2", "-mindirect-branch=thunk", "-mfunction-return=thunk"),
    "profiled": ("gcc", "-O2", "-pg", "-mfentry"),
    "outlined": ("aarch64-clang", "-Oz"),
    "signed-stubs": ("aarch64-clang", "-O2", "-mbranch-protection=standard", "-Wl,-z,pac-plt"),
}
TRIED = ["virtual_methods", "callbacks", "stack_machine", "threaded_code", "many_arguments"]


@pytest.mark.parametrize("scheme", SCHEMES)
def test_code_behaves_as_its_source_under(toolchain, vitrine, scheme):
    cache, (compiler, *flags) = Cache(toolchain.folder / "roundtrip"), SCHEMES[scheme]
    for case in TRIED:
        source = next(source for source in own_sources() if case in source.cases)
        command = [*COMPILERS[compiler], *flags, *SHARED]
        library = cache.compiled(f"{source.name}-{scheme}.so", source.text, command)
        code = vitrine_decompiler(PROGRAM, vitrine.env)(library, case)
        assert not (failure := judge(cache, source, case, code)), f"{case}: {failure}"


def code_of(vitrine, program, *targets):
    return "".join(f["code"] for f in vitrine.ask("decompile", program, *targets)["functions"])


def test_a_stub_that_authenticates_leads_to_its_import(toolchain, vitrine):
    source = 'int puts(const char *); int greet(void) { return puts("hello") + 1; }'
    flags = [*SCHEMES["signed-stubs"][1:], *SHARED]
    code = code_of(vitrine, toolchain.build(source, "elf-aarch64-clang", *flags), "greet")
    assert 'return puts("hello") + 1;' in code, code


GUARDED = """
typedef int (*Operation)(int, int);
__declspec(dllexport) int run(Operation *table, int a) { return table[3](a + 1, 9) + 5; }
static void check(void) {}
#ifdef __x86_64__
__asm__("dispatch: jmp *%rax");
extern char dispatch[];
#else
#define dispatch 0
#endif
void *const __guard_check_icall_fptr = check, *const __guard_dispatch_icall_fptr = dispatch;
const struct {
    unsigned size;
    char earlier[sizeof(void *) == 8 ? 108 : 68];
    const void *pointers[2];
    char later[64];
} _load_config_used = {sizeof _load_config_used, {0},
                       {&__guard_check_icall_fptr, &__guard_dispatch_icall_fptr}};
"""


@pytest.mark.parametrize("target", ["pe-x86_64-msvc", "pe-x86-msvc", "pe-aarch64-msvc"])
def test_a_guarded_call_keeps_its_target(toolchain, vitrine, target):
    flags = ["-O2", "-Xclang", "-cfguard", "-shared", "-Wl,-noentry"]
    code = code_of(vitrine, toolchain.build(GUARDED, target, *flags), "run")
    assert re.search(r"a1->field_(18|c)", code) and "guard" not in code, code
    assert re.search(r"\(a2 \+ 1, 9\) \+ 5", code) and "sub_" not in code, code


def test_a_call_through_a_resolver_goes_to_what_that_picks(toolchain, vitrine):
    source = """static int plain(int a, int b) { return a - b; }
        static void *pick(void) { return plain; }
        static int subtract(int, int) __attribute__((ifunc("pick")));
        int run(int a) { return subtract(a, 7) * 3; }"""
    code = code_of(vitrine, toolchain.build(source, "elf-x86_64", "-O1", "-shared", "-fPIC"), "run")
    assert "return plain(a1, 7) * 3;" in code, code


def test_a_call_through_a_variable_is_not_a_call_of_its_first_value(toolchain, vitrine):
    source = """void free(void *); static void (*release)(void *) = free;
        void set(void (*hook)(void *)) { release = hook; }
        int drop(void *memory) { release(memory); return 1; }"""
    library = toolchain.build(source, "elf-x86_64", "-O2", "-shared", "-fPIC")
    assert "release(a1);" in code_of(vitrine, library, "drop")


def test_a_function_may_keep_to_microsofts_convention(toolchain, vitrine):
    source = """#define MICROSOFT __attribute__((ms_abi, noinline, visibility("hidden")))
        int puts(const char *);
        MICROSOFT int mix(int a, int b, int c, int d, int e) { return a * 3 - b + c * d - e; }
        MICROSOFT int say(char *text, int a) { return puts(text) + a; }
        int run(int a, char *text) { return mix(a, 2, 3, 4, 5) + say(text, 6); }"""
    library = toolchain.build(source, "elf-x86_64", "-O1", "-shared", "-fPIC")
    code = code_of(vitrine, library, "run", "mix")
    assert "mix(a1, 2, 3, 4, 5)" in code and re.search(r"say\(\w+, 6\)", code), code
    assert "a1 * 3 - a2" in code, code


def test_what_is_pushed_for_an_outer_call_is_not_popped_by_an_inner(toolchain, vitrine):
    source = """__declspec(dllexport) int __stdcall outer(int a, int b, int c) { return a - b * c; }
        __declspec(dllexport) __attribute__((naked)) int run(void) {
            __asm__("push $3; push $2; call *12(%esp); push %eax; call _outer@12; ret");
        }"""
    library = toolchain.build(source, "pe-x86-msvc", "-O1", "-shared", "-Wl,-noentry")
    code = code_of(vitrine, library, "run")
    assert re.search(r"outer\S*\(a1\(\), 2, 3\)", code) and "Warning" not in code, code


def test_a_variadic_function_that_reads_its_first_word_twice_gets_them_all(toolchain, vitrine):
    source = """#include <stdarg.h>
        __attribute__((noinline)) static int total(int n, ...) {
            va_list all; int sum = 0;
            va_start(all, n); while (n--) sum = sum * 3 + va_arg(all, int); va_end(all);
            va_start(all, n); sum += va_arg(all, int); va_end(all);
            return sum;
        }
        int run(int a, int n) { return total(3, a, 20, 30) + total(n, a); }"""
    code = code_of(vitrine, toolchain.build(source, "pe-x86", "-O2", "-shared"), "run")
    assert "total(3, a1, 20, 30)" in code, code


def test_long_doubles_reach_the_library_whole(toolchain, vitrine):
    source = """#include <math.h>
        #include <stdio.h>
        void show(long double x, int n) { printf("%d %Lf", n, fmodl(x, 7)); }"""
    library = toolchain.build(source, "elf-x86_64", "-O1", "-fno-builtin", "-shared", "-fPIC")
    code = code_of(vitrine, library, "show")
    assert re.search(r'printf\("%d %Lf", a1, .*fmodl\(\w+, 7\.0\)\)', code), code
    assert "long double " in code, code


def test_code_that_is_not_in_the_text_is_named_there(toolchain, vitrine):
    source = """void work(void), undo(int *);
        void run(void) { __attribute__((cleanup(undo))) int held; work(); }"""
    library = toolchain.build(source, "elf-x86_64", "-O0", "-fexceptions", "-shared", "-fPIC")
    blocks = vitrine.ask("disassemble", library, "run")["instructions"]
    resume = int(next(b["addr"] for b in blocks if "_Unwind_Resume" in b["text"]), 16)
    code = code_of(vitrine, library, "run")
    assert re.search(rf"never run.*: {resume:#x}", code), code


def test_a_format_shows_a_float_that_is_passed_as_it_came(toolchain, vitrine):
    source = """#include <stdarg.h>
    #include <stdio.h>
    __attribute__((noipa)) void say(const char *format, ...) {
        va_list list; va_start(list, format); vprintf(format, list); va_end(list);
    }
    __attribute__((noipa)) double half(int n) { return n / 2.0; }
    void report(int n) { say("%f", half(n)); }"""
    code = code_of(vitrine, toolchain.build(source, "elf-aarch64", "-O2", *SHARED), "report")
    assert 'say("%f", half(a1));' in code, code


def test_a_tail_that_the_compiler_copied_is_shown_once(toolchain, vitrine):
    source = """void first(int), second(int), third(void *), last(void *);
    void finish(int *p) { if (*p & 4) first(p[1]); else second(p[2]); third(p); last(p); }"""
    code = code_of(vitrine, toolchain.build(source, "elf-x86_64", "-O2", *SHARED), "finish")
    assert code.count("third(") == code.count("last(") == 1, code


def test_what_only_goes_on_to_a_pointer_is_a_parameter_if_one_caller_sets_it(toolchain, vitrine):
    source = """typedef long (*Method)(void *, long, long);
    #define KEPT __attribute__((noipa, visibility("protected")))
    KEPT long send(Method *self, long a, long b) { return (*self)(self, a, b); }
    KEPT long relay(Method *self, long a, long b) { return b ? send(self, a + 1, b) + 1 : 0; }
    KEPT long start(Method *self) { return send(self, 5, 1L << 40) + 1; }"""
    code = code_of(vitrine, toolchain.build(source, "elf-x86_64", "-O2", *SHARED), "send")
    assert "(a1, a2, a3)" in code and "int64_t a3" in code, code


def test_a_float_that_was_chosen_to_be_stored_is_no_result(toolchain, vitrine):
    source = """void first(void), second(void);
    double *step(double *top, int n) {
        double truth;
        if (n) first(), truth = 1; else second(), truth = 0;
        top[-3] = truth;
        return top[1] ? top - 3 : top;
    }"""
    code = code_of(vitrine, toolchain.build(source, "elf-x86_64", "-O2", *SHARED), "step")
    assert "*step(" in code, code


PAIRS = """
#define KEPT __attribute__((noipa))
KEPT double share(int parts, unsigned long long size) { return (double)size / parts; }
KEPT double halve(int parts, unsigned long long size) { return share(parts + 2, size) + 1; }
KEPT unsigned long long scale(double by) { return by * 4096; }
KEPT int apart(int a, int b) { return a * b; }
int main(int argc, char **argv) { return apart(argc, 3); }
"""


@pytest.mark.parametrize("target", ["elf-thumb", "elf-mipsel"])
def test_two_words_that_are_put_together_are_one_parameter(toolchain, vitrine, target):
    program = toolchain.build(PAIRS, target, "-O2")
    for name in ("share", "halve"):
        assert re.search(rf"{name}\(int a1, u?int64_t a2\)", code_of(vitrine, program, name))
    assert "apart(int a1, int a2)" in code_of(vitrine, program, "apart")
    assert "int64_t scale(" in code_of(vitrine, program, "scale")


def test_a_register_that_was_found_to_be_zero_is_that_number(toolchain, vitrine):
    source = """struct node { struct node *next; int size, count; };
    int clear(struct node *a) { if (a->next) return a->next->size; a->count = 0; return 0; }
    int is_last(struct node *a) { return a->next != 0; }
    int main(void) {}"""
    program = toolchain.build(source, "elf-thumb", "-O2")
    assert re.search(
        r"int field_8;.*int clear.*field_8 = 0;", code_of(vitrine, program, "clear"), re.S
    )
    assert "?" not in code_of(vitrine, program, "is_last")


def test_a_leftover_is_a_result_only_in_code_that_is_to_run(toolchain, vitrine):
    source = "void toggle(int *bits, int on) { *bits = on ? *bits | 512 : *bits & ~512; }"
    program = toolchain.build(source, "elf-x86_64", "-O2", "-shared")
    assert "void toggle(" in code_of(vitrine, program, "toggle")
    assert "void toggle(" not in vitrine.text("decompile", program, "toggle", "--compilable")


def test_a_translated_format_shows_its_arguments(toolchain, vitrine):
    source = """#include <libintl.h>
    #include <stdio.h>
    void tell(long long *size) { printf(gettext("%lld bytes"), *size); }
    int main(void) {}"""
    code = code_of(vitrine, toolchain.build(source, "elf-mipsel", "-O2"), "tell")
    assert re.search(r"printf\([^,]*,[^,]*\);", code) and "UNDEFINED" not in code, code


STRANGERS = """
void drop(void *), pause_for(long), announce(void);
long make(int);
void clear(void **pair) { drop(pair[0]); drop(pair[1]); drop(pair[2]); drop(pair); }
long build(int n) { announce(); return make(n) + make(n + 1); }
long remake(int n) { return make(n * 3); }
int rest(long *time) { announce(); pause_for(*time); return 1; }
int nap(long *time, long more) { pause_for(*time); return more; }
"""


@pytest.mark.parametrize("target", ["elf-x86_64", "elf-aarch64", "elf-mipsel"])
def test_all_calls_of_an_unknown_import_tell_what_it_takes_and_gives(toolchain, vitrine, target):
    program = toolchain.build(STRANGERS, target, "-O2", *SHARED)
    assert "void clear(" in code_of(vitrine, program, "clear")
    assert "return make(" in code_of(vitrine, program, "remake")
    if target != "elf-mipsel":
        assert "pause_for(*a1);" in code_of(vitrine, program, "nap")
