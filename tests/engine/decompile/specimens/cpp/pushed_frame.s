# The same function as compressed.s, with the record of handlers that Microsoft's compiler pushes
# in 32-bit code. clang stores its own, in another order.
    .intel_syntax noprefix
    .globl _catches
_catches:
    push ebp
    mov ebp, esp
    push -1
    .byte 0x68 # push offset
    .long handler
    mov eax, fs:[0]
    push eax
    mov fs:[0], esp
    sub esp, 8
    push ebx
    push esi
    push edi
    mov [ebp - 16], esp
    push dword ptr [ebp + 8]
    mov dword ptr [ebp - 4], 0
    call _risky
    add esp, 4
.Lleave:
    mov ecx, [ebp - 12]
    pop edi
    pop esi
    mov fs:[0], ecx
    pop ebx
    mov esp, ebp
    pop ebp
    ret
funclet:
    .byte 0x68 # push offset
    .long .Ltext
    call _say
    add esp, 4
    mov eax, offset .Lresume
    ret
.Lresume:
    mov eax, [ebp - 20]
    jmp .Lleave
handler:
    mov eax, offset .Linfo
    jmp ___CxxFrameHandler3

    .section .rdata, "dr"
.Ltext:
    .asciz "caught"
    .p2align 2
.Linfo:
    .long 0x19930522, 2, .Lstates, 1, .Ltries, 0, 0, 0, 1
.Lstates:
    .long -1, 0, -1, 0
.Ltries:
    .long 0, 0, 1, 1, .Lcatches
.Lcatches:
    .long 0, .Lint, -20, funclet

    .data
.Lint:
    .long 0, 0
    .asciz ".H"
