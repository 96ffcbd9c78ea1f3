# try { return risky(a); } catch (int e) { say("caught"); return e; }, with the tables of
# __CxxFrameHandler4, which only Microsoft's compiler writes. A small number is stored doubled.
    .intel_syntax noprefix
    .globl catches
    .seh_proc catches
catches:
    .seh_handler __CxxFrameHandler4, @unwind, @except
    sub rsp, 56
    .seh_stackalloc 56
    .seh_endprologue
.Ltry:
    call risky
    nop
.Lleave:
    add rsp, 56
    ret
.Lresume:
    mov eax, [rsp + 32]
    jmp .Lleave
    .seh_handlerdata
    .rva .Linfo
    .text
    .seh_endproc

    .seh_proc funclet
funclet:
    mov [rsp + 16], rdx
    push rbp
    .seh_pushreg rbp
    sub rsp, 32
    .seh_stackalloc 32
    .seh_endprologue
    mov rbp, rdx
    lea rcx, [rip + .Ltext]
    call say
    mov eax, 0
    add rsp, 32
    pop rbp
    ret
    .seh_endproc

    .section .rdata, "dr"
.Ltext:
    .asciz "caught"
.Linfo:
    .byte 0x38 # It has states and try blocks.
    .rva .Lstates, .Ltries, .Lsteps
.Lstates:
    .byte 2 * 2, 2 * 4, 2 * 8
.Ltries:
    .byte 2 * 1, 0, 0, 2 * 1
    .rva .Lcatches
.Lcatches:
    .byte 2 * 1, 0x16 # A type, an object, and one place to go on.
    .rva .Lint
    .byte 2 * 32
    .rva funclet
    .byte 2 * (.Lresume - catches)
.Lsteps:
    .byte 2 * 2, 2 * (.Ltry - catches), 2 * 1, 2 * (.Lleave - .Ltry), 0

    .data
    .p2align 3
.Lint:
    .quad 0, 0
    .asciz ".H"
