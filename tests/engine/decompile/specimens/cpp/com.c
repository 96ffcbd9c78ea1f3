#define COBJMACROS
#include <windows.h>

#include <initguid.h>
#include <shlobj.h>
#include <wbemcli.h>

static IWbemServices *services;
static const CLSID stranger = {0x12345678, 0x9abc, 0xdef0, {1, 2, 3, 4, 5, 6, 7, 8}};

__declspec(dllexport) int saves(void) {
    IShellLinkW *link;
    IPersistFile *file;
    CoCreateInstance(&CLSID_ShellLink, 0, 1, &IID_IShellLinkW, (void **)&link);
    IShellLinkW_QueryInterface(link, &IID_IPersistFile, (void **)&file);
    IPersistFile_Save(file, L"notes.lnk", 1);
    return IShellLinkW_Release(link);
}

__declspec(dllexport) int connects(void) {
    IWbemLocator *locator;
    CoCreateInstance(&stranger, 0, 1, &IID_IWbemLocator, (void **)&locator);
    return IWbemLocator_ConnectServer(locator, L"ROOT", 0, 0, 0, 0, 0, 0, &services);
}

__declspec(dllexport) int asks(void) {
    IEnumWbemClassObject *rows;
    IWbemClassObject *row;
    ULONG count;
    VARIANT value;
    IWbemServices_ExecQuery(services, L"WQL", L"SELECT", 48, 0, &rows);
    while (!IEnumWbemClassObject_Next(rows, -1, 1, &row, &count))
        IWbemClassObject_Get(row, L"Name", 0, &value, 0, 0);
    return count;
}
